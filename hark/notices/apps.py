from django.apps import AppConfig


class NoticesConfig(AppConfig):
    name = "hark.notices"

    def ready(self) -> None:
        from hark.ledger.verify import register_rows
        from hark.notices.models import Webhook

        register_rows(lambda chain_id: Webhook.objects.filter(project__chain_id=chain_id))
