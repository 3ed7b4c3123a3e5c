from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "hark.imports"

    def ready(self) -> None:
        from hark.imports.identity import forget
        from hark.records.review.erasure import register_eraser

        register_eraser(forget)
