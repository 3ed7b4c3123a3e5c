from hark.server.core.jobs.steps import run_in_steps
from hark.server.transfer.archives import restoring
from hark.server.transfer.archives.models import Restore


def restore(project_id: str) -> None:
    if job := Restore.objects.filter(project__id=project_id).first():
        run_in_steps(lambda: restoring.restore_some(job))
