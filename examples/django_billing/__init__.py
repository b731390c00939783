"""A Django app that renders each invoice once. docs/django.md explains it."""
