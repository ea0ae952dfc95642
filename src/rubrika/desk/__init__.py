"""The desk: the stored collection, the review queue, the pages and the REST API."""
