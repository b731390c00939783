from django.db import models


class Invoice(models.Model):
    number = models.CharField(max_length=40, unique=True)
    customer_name = models.CharField(max_length=200)
    pdf = models.FileField(upload_to="invoices/", max_length=255, blank=True)

    def build_document(self) -> dict[str, object]:
        """Return the template's data. A retry must produce the same data, so lines are ordered."""
        lines = Line.objects.filter(invoice=self).order_by("pk")
        return {
            "Number": self.number,
            "Customer": {"Name": self.customer_name},
            "Lines": [
                {"Description": line.description, "Quantity": line.quantity, "Price": line.price}
                for line in lines
            ],
            "Total": sum(line.quantity * line.price for line in lines),
        }


class Line(models.Model):
    invoice = models.ForeignKey(Invoice, models.CASCADE, related_name="lines")
    description = models.CharField(max_length=200)
    quantity = models.PositiveIntegerField()
    price = models.DecimalField(max_digits=12, decimal_places=2)


class JobDocument(models.Model):
    """Links a document of a background job to the index of its input."""

    pk = models.CompositePrimaryKey("job_id", "index")
    job_id = models.UUIDField()
    index = models.PositiveIntegerField()
    document_id = models.UUIDField(null=True)
