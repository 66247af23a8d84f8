"""Files of points, segments and graphs; and of whole matching problems, as factor graphs."""
