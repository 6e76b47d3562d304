"""Django's two database backends, with what this site adds to them. `ENGINE` names one."""
