from django.apps import AppConfig


class ReposConfig(AppConfig):
    name = "hark.repos"

    def ready(self) -> None:
        from hark.ledger.verify import register_rows
        from hark.repos.models import Repository

        register_rows(lambda chain_id: Repository.objects.filter(project__chain_id=chain_id))
