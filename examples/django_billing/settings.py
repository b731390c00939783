"""Minimal settings: SQLite by default, and PostgreSQL if `DB_HOST` is set."""

import os
from pathlib import Path
from typing import Any

from django.core.management.utils import get_random_secret_key

SECRET_KEY = get_random_secret_key()
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
INSTALLED_APPS = ["django_billing"]
ROOT_URLCONF = "django_billing.urls"
MIDDLEWARE = ["django.middleware.csrf.CsrfViewMiddleware"]
MEDIA_ROOT = Path("media").absolute()

DATABASES: dict[str, dict[str, Any]] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": Path("billing.sqlite3").absolute()}
}
if "DB_HOST" in os.environ:
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql"} | {
        name: os.environ[f"DB_{name}"] for name in ("HOST", "PORT", "NAME", "USER", "PASSWORD")
    }

PAGR_TEMPLATE_ID = os.environ["PAGR_TEMPLATE_ID"]
PAGR_WEBHOOK_SECRET = os.environ["PAGR_WEBHOOK_SECRET"]
