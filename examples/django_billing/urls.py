from django.urls import path

from . import views

urlpatterns = [path("pagr/webhook", views.receive_webhook)]
