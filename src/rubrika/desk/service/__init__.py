"""Running as a service: what is offered, to whom, and in which processes."""
