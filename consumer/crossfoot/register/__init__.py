"""The books: what each case means, given all that came before it."""
