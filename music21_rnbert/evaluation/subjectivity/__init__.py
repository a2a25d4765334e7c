"""The analyses of Koops et al. (2017), for chord symbols and numerals.

See docs/guide/subjectivity.md.
"""

from music21_rnbert.evaluation.subjectivity.chromagrams import chroma
from music21_rnbert.evaluation.subjectivity.clock import ClockSearch
from music21_rnbert.evaluation.subjectivity.difficulty_models import (
    first_order_models,
    invariance_models,
    schmid_leiman,
)
from music21_rnbert.evaluation.subjectivity.factors.exploratory import (
    minimum_average_partial,
    parallel_analysis,
    principal_factors,
)
from music21_rnbert.evaluation.subjectivity.factors.moments import polyserial
from music21_rnbert.evaluation.subjectivity.indicators import (
    difficulty_indicators,
    indicator_correlations,
)
from music21_rnbert.evaluation.subjectivity.personal import personalisation
from music21_rnbert.evaluation.subjectivity.plots.annotators import (
    plot_chroma,
    plot_effort,
    plot_overlap,
)
from music21_rnbert.evaluation.subjectivity.plots.canvas import save_figure
from music21_rnbert.evaluation.subjectivity.plots.paths import plot_paths
from music21_rnbert.evaluation.subjectivity.plots.scores import plot_boxes, plot_heat_map
from music21_rnbert.evaluation.subjectivity.reference import mirex_2017, reference_agreement
from music21_rnbert.evaluation.subjectivity.report import Exhibit, exhibits
from music21_rnbert.evaluation.subjectivity.significance import (
    by_piece,
    difficulty_correlation,
    inversion_tests,
    reference_tests,
)
from music21_rnbert.evaluation.subjectivity.vocabulary import (
    label_use,
    vocabularies,
    vocabulary_overlap,
)
from music21_rnbert.evaluation.subjectivity.workload import (
    effort,
    effort_correlations,
    effort_summary,
)

__all__ = [
    "ClockSearch",
    "Exhibit",
    "by_piece",
    "chroma",
    "difficulty_correlation",
    "difficulty_indicators",
    "effort",
    "effort_correlations",
    "effort_summary",
    "exhibits",
    "first_order_models",
    "indicator_correlations",
    "invariance_models",
    "inversion_tests",
    "label_use",
    "minimum_average_partial",
    "mirex_2017",
    "parallel_analysis",
    "personalisation",
    "plot_boxes",
    "plot_chroma",
    "plot_effort",
    "plot_heat_map",
    "plot_overlap",
    "plot_paths",
    "polyserial",
    "principal_factors",
    "reference_agreement",
    "reference_tests",
    "save_figure",
    "schmid_leiman",
    "vocabularies",
    "vocabulary_overlap",
]
