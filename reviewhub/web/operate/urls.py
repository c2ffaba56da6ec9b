from django.urls import path

from reviewhub.web.operate import controls, effects, holds, incidents, overview, quality, worklists

urlpatterns = [
    path("operations", overview.operations, name="operations"),
    path("operations/quality", quality.quality, name="quality"),
    path("operations/cases/<str:figure>", worklists.counted_cases, name="counted_cases"),
    path("operations/sla-misses", worklists.sla_misses, name="sla_misses"),
    path("operations/set-aside", worklists.set_aside, name="set_aside"),
    path("operations/stop", controls.emergency_stop, name="emergency_stop"),
    path("operations/stop/<str:domain>/lift", controls.lift_stop, name="lift_stop"),
    path("operations/breakers/<str:name>", controls.open_breaker, name="open_breaker"),
    path("effects", effects.troubled_effects, name="effects"),
    path("effects/all", effects.all_effects, name="all_effects"),
    path("effects/<str:key>", effects.one_effect, name="effect"),
    path("incidents", incidents.incidents, name="incidents"),
    path("incidents/declare", incidents.declare_incident, name="declare_incident"),
    path("incidents/storms/<str:label>", incidents.storm, name="storm"),
    path("incidents/reports/<int:number>", incidents.recovery_report, name="recovery_report"),
    path("incidents/declared/<str:domain>/end", incidents.end_incident, name="end_incident"),
    path("quarantines", holds.list_quarantines, name="quarantines"),
    path("quarantines/new", holds.impose_quarantine, name="impose_quarantine"),
    path("quarantines/locks", holds.list_locks, name="locks"),
    path("quarantines/locks/<int:number>/lift", holds.lift_lock, name="lift_lock"),
    path("quarantines/<int:number>", holds.one_quarantine, name="quarantine"),
    path("quarantines/<int:number>/lift", holds.lift_quarantine, name="lift_quarantine"),
]
