# A solid polygon, which may be concave. The last point joins the first.

float64[] x
float64[] y
