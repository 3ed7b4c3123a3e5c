from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "hark.projects"

    def ready(self) -> None:
        from hark.ledger.verify import register_rows
        from hark.projects.models import Project

        register_rows(lambda chain_id: Project.objects.filter(chain_id=chain_id))
