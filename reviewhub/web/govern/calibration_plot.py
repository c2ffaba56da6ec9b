"""Confidence against how often people agreed, as SVG. Positions across are percentages, as in the other charts."""

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviewhub.metrics.reviewers import Band, Merit
from reviewhub.web.operate.charts import FLOOR, TOP

LEVELS = (0, 0.25, 0.5, 0.75, 1)
SMALLEST, LARGEST = 3, 8  # Radii, in pixels.


def _x(share: float) -> str:
    return f"{share * 96:.2f}%"


def _y(share: float) -> float:
    return round(FLOOR - (FLOOR - TOP) * share, 1)


def plot_of(merit: Merit) -> SafeString:
    said, calibrated = merit.said.bands, merit.calibrated.bands
    most = max((band.reviews for band in (*said, *calibrated)), default=1)

    def dots(classes: str, name: str, bands: list[Band]) -> SafeString:
        cells = [
            (
                *(classes, _x(band.confidence), _y(band.agreed)),
                round(SMALLEST + (LARGEST - SMALLEST) * (band.reviews / most) ** 0.5, 1),
                f"{name} {band.confidence:.0%}: people agreed with {band.agreed:.0%} of {band.reviews:,}",
            )
            for band in bands
        ]
        return format_html_join("", '<circle class="{}" cx="{}" cy="{}" r="{}"><title>{}</title></circle>', cells)

    level = '<line x2="{0}" y1="{1}" y2="{1}"/><text class="level" x="-8" y="{1}">{2}</text>'
    tick = '<text x="{3}" y="{4}" text-anchor="middle">{2}</text>'
    axes = [(_x(1), _y(share), f"{share:.0%}", _x(share), FLOOR + 19) for share in LEVELS]
    return format_html(
        '{}<line class="ideal" y1="{}" x2="{}" y2="{}"/>{}{}',
        format_html_join("", level + tick, axes),
        *(_y(0), _x(1), _y(1)),
        dots("series-indigo", "Calibrated", calibrated),
        dots("series-amber hollow", "Said", said),
    )
