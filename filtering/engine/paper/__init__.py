"""The method of Reed, Shin and Trushkowsky (2015)."""
