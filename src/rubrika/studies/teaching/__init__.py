"""A language model as teacher: it labels a few hundred documents, and Rubrika learns from them."""
