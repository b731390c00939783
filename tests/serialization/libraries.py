"""Values from Django and SQLAlchemy, each on an in-memory database, and a fake of Spark's Row."""

import functools
from decimal import Decimal

import django
import sqlalchemy
from django.conf import settings
from django.db import connection, models


@functools.cache
def get_django_lines():
    """Return a manager of two invoice lines."""
    if not settings.configured:
        settings.configure(
            DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        )
    django.setup()

    class Line(models.Model):
        sku = models.TextField()
        price = models.DecimalField(max_digits=8, decimal_places=2)

        class Meta:
            app_label = "billing"
            ordering = ("sku",)

    with connection.schema_editor() as editor:
        editor.create_model(Line)
    Line.objects.bulk_create([Line(sku="a", price=Decimal("1.10")), Line(sku="b", price=2)])
    return Line.objects


def select_rows(sql):
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).connect() as database:
        return database.execute(sqlalchemy.text(sql)).all()


class SparkRow(tuple):
    """The interface of `pyspark.sql.Row`, whose package has no wheel."""

    def __new__(cls, **fields):
        row = super().__new__(cls, fields.values())
        row.__fields__ = list(fields)
        return row

    def asDict(self):
        return dict(zip(self.__fields__, self, strict=True))
