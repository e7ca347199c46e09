// Builds vertices with positions and normals only, for a field that the caller supplies.

#import mesh/page
#import mesh/vertices

fn build_vertex(vertex: u32, crossing: EdgeCrossing) {
    vertices[vertex] = Vertex(to_array(compute_crossing_position(crossing)), to_array(crossing.normal), 0u, 0u, 0u);
}
