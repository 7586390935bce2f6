"""The second step of `best`: a library's photos, tracks and decisions place each other.

    photos, fixes -> clocks and company -> anchors -> candidates -> features -> error curves

An anchor is a position at a time, with an error curve of its own: a GPS photo, a point on a route,
the owner's decision, or a photo that its own words place. A photo that borrows is never an anchor.

Each photo has the 16 candidates of `candidates.SLOTS`: its own, and anchors near it in time. At
each of the 11 distances r of ERRORS_KM, the chance that candidate k is within r is

    anchor[k, r] * sigmoid(logit prior[k, r] + network(features)[k, r])

`anchor` is the lender's curve, or the chance that the words, route or home hold at all. The prior
is how far people get in the time between, or the photo's own curve. Features have the shape
(photos, 16). The best expected accuracy picks the answer. Nothing changes a chance after.
"""
