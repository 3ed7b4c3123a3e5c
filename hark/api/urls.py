from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from hark.api import projects, records

app_name = "api"

urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("projects/", projects.Projects.as_view(), name="projects"),
    path("projects/<str:code>/", projects.OneProject.as_view(), name="project"),
    path("projects/<str:code>/repo/", projects.ProjectRepository.as_view(), name="repo"),
    path("projects/<str:code>/repo/sync/", projects.RepositorySync.as_view(), name="sync"),
    path("projects/<str:code>/records/", records.Records.as_view(), name="records"),
    path("records/<uuid:id>/", records.OneRecord.as_view(), name="record"),
    path("records/<uuid:id>/accept/", records.Accept.as_view(), name="accept"),
    path("records/<uuid:id>/reject/", records.Reject.as_view(), name="reject"),
    path("tokens/", projects.Tokens.as_view(), name="tokens"),
]
