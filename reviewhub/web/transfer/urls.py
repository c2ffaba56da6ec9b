from django.urls import path

from reviewhub.web.transfer import exports, imports

urlpatterns = [
    path("cases/import/", imports.new_import, name="import"),
    path("cases/import/<int:number>/", imports.one_import, name="one_import"),
    path("cases/import/<int:number>/stop/", imports.stop_import, name="stop_import"),
    path("cases/export/", exports.export, name="export"),
]
