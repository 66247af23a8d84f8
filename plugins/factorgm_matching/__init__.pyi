from .arg import ARG as ARG
from .batch import match_many as match_many
from .matching import match as match
from .matching import match_points as match_points
from .matching import match_segments as match_segments
from .result import Match as Match
from .transform import Transform as Transform
