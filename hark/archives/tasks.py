from hark.archives import restoring
from hark.archives.models import Restore
from hark.jobs.steps import run_in_steps


def restore(project_id: str) -> None:
    if job := Restore.objects.filter(project__id=project_id).first():
        run_in_steps(lambda: restoring.restore_some(job))
