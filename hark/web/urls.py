from django.urls import URLPattern, URLResolver, include, path

from hark.web.views import (
    account,
    connections,
    imports,
    instance,
    memory,
    projects,
    records,
    review,
    sessions,
    settings,
    webhooks,
    workspaces,
)

record_patterns = [
    path("", records.record, name="record"),
    path("edit/", records.edit, name="edit"),
    path("supersede/", records.supersede, name="supersede"),
    path("erase/", records.erase, name="erase"),
    path("tie/", memory.tie, name="tie"),
    path("accept/", review.accept, name="accept"),
    path("reject/", review.reject, name="reject"),
    path("pin/", review.pin, name="pin"),
    path("reaffirm/", review.reaffirm, name="reaffirm"),
    path("retire/", review.retire, name="retire"),
]

project_patterns: list[URLPattern | URLResolver] = [
    path("", projects.overview, name="overview"),
    path("confirm/", projects.confirm, name="confirm"),
    path("activity/", projects.activity, name="activity"),
    path("review/", review.queue, name="review"),
    path("handoffs/", review.handoffs, name="handoffs"),
    path("records/", records.records, name="records"),
    path("records/new/", records.new, name="new"),
    path("records/<str:ref>/", include(record_patterns)),
    path("sessions/", sessions.sessions, name="sessions"),
    path("sessions/<uuid:id>/", sessions.session, name="session"),
    path("imports/", imports.imports, name="imports"),
    path("imports/<uuid:id>/", imports.batch, name="batch"),
    path("settings/", settings.settings, name="settings"),
    path("settings/trust/", settings.trust, name="trust"),
    path("settings/link/", settings.link, name="link"),
    path("settings/unlink/", settings.unlink, name="unlink"),
    path("settings/sync/", settings.sync, name="sync"),
    path("settings/archive/", settings.archive, name="archive"),
    path("settings/delete/", settings.delete, name="delete"),
]

workspace_patterns = [
    path("", workspaces.members, name="members"),
    path("invite/", workspaces.invite, name="invite"),
    path("invitations/<uuid:invitation_id>/withdraw/", workspaces.withdraw, name="withdraw"),
    path("members/<uuid:user_id>/role/", workspaces.role, name="role"),
    path("members/<uuid:user_id>/remove/", workspaces.remove, name="remove"),
]

urlpatterns = [
    path("", projects.projects, name="projects"),
    path("projects/<str:code>/", include(project_patterns)),
    path("ventures/<uuid:id>", projects.by_id, name="venture"),
    path("memory/", memory.memory, name="memory"),
    path("restore/", imports.restore, name="restore"),
    path("connections/", connections.connections, name="connections"),
    path("connections/<uuid:id>/revoke/", connections.revoke, name="revoke"),
    path("connections/grants/<uuid:id>/revoke/", connections.disconnect, name="disconnect"),
    path("account/", account.account, name="account"),
    path("workspaces/", workspaces.workspaces, name="workspaces"),
    path("workspaces/<uuid:id>/", include(workspace_patterns)),
    path("invitations/<str:key>/", workspaces.invitation, name="invitation"),
    path("webhooks/<uuid:id>/", webhooks.webhook, name="webhook"),
    path("status/", instance.status, name="status"),
    path("setup/<str:key>/", instance.setup, name="setup"),
    path("healthz", instance.health, name="health"),
]
