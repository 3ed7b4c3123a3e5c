"""Earlier breaches count as standing until the next commit has Hark look at the branch."""

import re
from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: Any) -> None:
    watches = apps.get_model("records", "CheckWatch").objects
    watches.update(unseen_from=F("since"))
    for watch in watches.filter(breaches__isnull=False).distinct():
        paths = set()
        for breach in watch.breaches.select_related("commit"):
            breach.found_at = breach.commit.at
            breach.save(update_fields=["found_at"])
            paths |= {re.sub(r":[0-9]+$", "", place) for place in breach.places}
        watch.broken_at = sorted(paths)
        watch.save(update_fields=["broken_at"])


class Migration(migrations.Migration):
    dependencies = [("records", "0017_what_is_broken_now")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
