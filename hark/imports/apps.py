from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "hark.imports"

    def ready(self) -> None:
        from hark.imports.models import Item
        from hark.records.erasure import register_eraser

        register_eraser(lambda record: Item.objects.filter(revision__record=record).delete())
