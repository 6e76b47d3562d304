"""Reading the items: a prior from their words, an order, and a stop. Any strategy can use them."""
