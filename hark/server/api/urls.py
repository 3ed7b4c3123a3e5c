from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from hark.server.api import clients, hooks, projects, records, repositories, transfers

app_name = "api"

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("projects/", projects.Projects.as_view(), name="projects"),
    path("projects/<str:code>/", projects.OneProject.as_view(), name="project"),
    path("projects/<str:code>/repo/", repositories.Primary.as_view(), name="repo"),
    path("projects/<str:code>/repo/sync/", repositories.Sync.as_view(), name="sync"),
    path("projects/<str:code>/repos/", repositories.Repositories.as_view(), name="repos"),
    path(
        "projects/<str:code>/repos/<str:name>/",
        repositories.OneRepository.as_view(),
        name="one_repo",
    ),
    path(
        "projects/<str:code>/repos/<str:name>/sync/", repositories.Sync.as_view(), name="sync_one"
    ),
    path("projects/<str:code>/records/", records.Records.as_view(), name="records"),
    path("projects/<str:code>/changes/", records.Changes.as_view(), name="changes"),
    path("projects/<str:code>/links/", hooks.Links.as_view(), name="links"),
    path("projects/<str:code>/brief/", hooks.Brief.as_view(), name="brief"),
    path("projects/<str:code>/feed/", hooks.Feed.as_view(), name="feed"),
    path("projects/<str:code>/activity/", hooks.Activity.as_view(), name="activity"),
    path("projects/<str:code>/files/", clients.Files.as_view(), name="files"),
    path("projects/<str:code>/archive/", transfers.Archive.as_view(), name="archive"),
    path("projects/<str:code>/imports/", transfers.Imports.as_view(), name="imports"),
    path("imports/<uuid:batch>/", transfers.OneImport.as_view(), name="import"),
    path("imports/<uuid:batch>/files/", transfers.ImportFiles.as_view(), name="import_files"),
    path("imports/<uuid:batch>/accept/", transfers.AcceptImport.as_view(), name="accept_import"),
    path("memory/archive/", transfers.MemoryArchive.as_view(), name="memory_archive"),
    path("caller/", clients.Caller.as_view(), name="caller"),
    path("records/<uuid:id>/", records.OneRecord.as_view(), name="record"),
    path("records/<uuid:id>/accept/", records.Accept.as_view(), name="accept"),
    path("records/<uuid:id>/reject/", records.Reject.as_view(), name="reject"),
    path("records/<uuid:id>/request-changes/", records.RequestChanges.as_view(), name="ask"),
    path("records/<uuid:id>/answer/", records.Answer.as_view(), name="answer"),
    path("records/<uuid:id>/erase/", records.Erase.as_view(), name="erase"),
    path("tokens/", projects.Tokens.as_view(), name="tokens"),
]
