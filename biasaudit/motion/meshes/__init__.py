"""Faces that come as vertices, and their reduction to channels that an audit can take."""
