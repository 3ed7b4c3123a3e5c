"""The Celery application. Jobs reach it through the outbox, never directly."""

from celery import Celery

app = Celery("hark")
app.config_from_object("django.conf:settings", namespace="CELERY")
