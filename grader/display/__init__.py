"""Shows a result as text or as HTML."""
