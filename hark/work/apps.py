from django.apps import AppConfig


class WorkConfig(AppConfig):
    name = "hark.work"

    def ready(self) -> None:
        from hark.records.review.erasure import register_eraser

        register_eraser(lambda record: record.line_checks.all().delete())
