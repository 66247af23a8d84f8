"""The terms that a lesson uses."""

GLOSSARY = {
    "factor": "A table with a weight, zero or more, for each joint state of a few variables.",
    "weight": "Of an assignment: the product of the factors and the evidence at its states.",
    "moralisation": "Joining the parents of each child, and dropping a network's arrows.",
    "elimination": "Joining a variable's neighbours to one another, and then removing it.",
    "fill edge": "An edge that elimination adds. Its weighted fill is the product of its ends' "
    "numbers of states, each taken as at least two.",
    "chord": "An edge between two variables of a cycle that are not next to each other on it.",
    "chordal": "Of a graph: every cycle of four or more variables has a chord. Also: triangulated.",
    "clique": "Variables that are all joined to each other. It is maximal if no more can join.",
    "width": "The number of variables in the largest clique, less one.",
    "treewidth": "The least width that any order of elimination gives.",
    "junction tree": "A tree of cliques with the running-intersection property.",
    "running intersection": "The cliques that hold any one variable form a connected piece of the "
    "tree.",
    "separator": "The variables that two neighbouring cliques share.",
    "Ψ and Φ": "The table of a clique, and that of a separator. A star marks a new value.",
    "evidence, λ": "A weight for each state of a variable: 1 for an observed state and 0 for the "
    "rest, or any likelihood.",
    "message": "The sender's table, reduced to the separator by max or sum. The receiver is "
    "multiplied by the new separator table over the old one.",
    "Hugin's rule": "0 / 0 is 0. Such an entry is zero in the receiver already, and stays so.",
    "collect, distribute": "The messages from the leaves in to the root, and those back out.",
    "calibrated": "Of a tree: any two neighbours reduce to the same table on their separator.",
    "Z": "The total weight of all assignments. In a Bayesian network, the evidence's probability.",
    "posterior": "The share of the total weight that each state of a variable has.",
    "backtracking": "Fixing the best states in the root, then in each next clique given those.",
    "trellis, δ": "A chain's states, a column a variable. δ is the weight of the best path to "
    "a state.",
    "u and A": "In a trellis, the weights of a variable's own states, and of each pair of states "
    "from the variable before it.",
    "back-pointer": "The state that the best path to a state comes from.",
}
