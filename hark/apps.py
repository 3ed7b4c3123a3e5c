from django.apps import AppConfig


class HarkConfig(AppConfig):
    name = "hark"

    def ready(self) -> None:
        from hark import wiring

        wiring.connect()
