"""The results of renders: `ok`, the issues, and the rendered documents."""
