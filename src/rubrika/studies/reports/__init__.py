"""Self-contained HTML pages about a training, an evaluation or an audit."""
