import uuid


def captured(agent, steps, harness="codex", conversation=None, code=None):
    """Send what hooks would of steps such as "edit app.py" and "test pytest failed"."""
    events = [
        {
            "id": str(uuid.uuid4()),
            "age": len(steps) - at,
            **dict(zip(("kind", "value", "result"), step.split(), strict=False)),
        }
        for at, step in enumerate(steps)
    ]
    body = {"conversation": conversation or str(uuid.uuid4()), "harness": harness, "events": events}
    path = f"projects/{code or agent.team.code}/activity/"
    assert agent.api("post", path, body).status_code == 204
