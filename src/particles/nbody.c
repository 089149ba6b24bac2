/* Gravity between all pairs of bodies.
 *
 * A step is any number of leapfrog substeps, during which each body sees the others go on in
 * straight lines. No body then waits for another, so a step of any length fits one launch. It can
 * also be cut between any two units of work, with the same result. */
#include "kernels/device.h"

#include "particles/body.h"

/* Where a body is in the middle of a substep. */
typedef struct source {
    vector position;
    float mass, softness;
} source;

DEVICE vector moved(vector from, vector direction, float amount) {
    vector to = {from.x + direction.x * amount, from.y + direction.y * amount,
                 from.z + direction.z * amount};
    return to;
}

/* Past the last body, the last tile is padded with copies of it that weigh nothing. */
DEVICE source predict(GLOBAL const body *bodies, int count, int index, float time) {
    body given = bodies[min_int(index, count - 1)];
    source now = {moved(given.position, given.velocity, time), index < count ? given.mass : 0.0F,
                  given.softness};
    return now;
}

DEVICE vector add_pull(vector sum, vector at, float softness, source other) {
    vector way = {other.position.x - at.x, other.position.y - at.y, other.position.z - at.z};
    float square = softness + other.softness + way.x * way.x + way.y * way.y + way.z * way.z;
    float closeness = inverse_square_root(square);
    return moved(sum, way, other.mass * closeness * (closeness * closeness));
}

/* Which tile a unit of work is, and when. */
typedef struct stage {
    int first_source;
    int starts_substep, ends_substep;
    float time;
} stage;

DEVICE stage stage_of(int unit, int count, float substep) {
    int tiles = (count + BODY_TILE - 1) / BODY_TILE;
    int done = unit / tiles, tile = unit % tiles;
    stage now = {tile * BODY_TILE, tile == 0, tile == tiles - 1, ((float)done + 0.5F) * substep};
    return now;
}

DEVICE detour resume(GLOBAL const detour *detours, int index, attract_args args) {
    detour path = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    if (args.first > 0) {
        path = detours[index];
    }
    return path;
}

/* The sum starts with the opposite of the pull of the body's own straight-line image, which
 * spares the inner loop a comparison. */
DEVICE detour start_substep(detour path, source self, float substep) {
    vector zero = {0, 0, 0};
    path.offset = moved(path.offset, path.kick, 0.5F * substep);
    self.mass = -self.mass;
    path.pull = add_pull(zero, moved(self.position, path.offset, 1), self.softness, self);
    return path;
}

DEVICE detour end_substep(detour path, float substep) {
    path.kick = moved(path.kick, path.pull, substep);
    path.offset = moved(path.offset, path.kick, 0.5F * substep);
    return path;
}

#ifdef KERNEL_CPU

enum { LANES = 32 };

/* The bodies that feel a pull, laid out for vector registers. */
typedef struct lanes {
    float x[LANES], y[LANES], z[LANES], softness[LANES];
    float pull_x[LANES], pull_y[LANES], pull_z[LANES];
} lanes;

DEVICE void pull_lanes(lanes *felt, const body *bodies, int count, stage now) {
    int end = min_int(now.first_source + BODY_TILE, count);
    for (int index = now.first_source; index < end; index++) {
        /* Keeps GCC from fusing two turns of this loop into one that it then cannot vectorise. */
        __asm__ volatile("");
        const source other = predict(bodies, count, index, now.time);
        for (int i = 0; i < LANES; i++) {
            vector sum = {felt->pull_x[i], felt->pull_y[i], felt->pull_z[i]};
            vector at = {felt->x[i], felt->y[i], felt->z[i]};
            sum = add_pull(sum, at, felt->softness[i], other);
            felt->pull_x[i] = sum.x;
            felt->pull_y[i] = sum.y;
            felt->pull_z[i] = sum.z;
        }
    }
}

DEVICE void attract_lanes(const kernel_tile *tile, int first, int used) {
    const attract_args args = *(const attract_args *)tile->args;
    const body *bodies = tile->buffers[0];
    detour *detours = tile->buffers[1];
    lanes felt = {0};
    for (int i = 0; i < used; i++) {
        detours[first + i] = resume(detours, first + i, args);
    }
    for (int unit = args.first; unit < args.end; unit++) {
        stage now = stage_of(unit, tile->width, args.substep);
        for (int i = 0; i < used; i++) {
            source self = predict(bodies, tile->width, first + i, now.time);
            detour *path = &detours[first + i];
            *path = now.starts_substep ? start_substep(*path, self, args.substep) : *path;
            vector at = moved(self.position, path->offset, 1);
            felt.x[i] = at.x, felt.y[i] = at.y, felt.z[i] = at.z;
            felt.softness[i] = self.softness;
            felt.pull_x[i] = path->pull.x, felt.pull_y[i] = path->pull.y;
            felt.pull_z[i] = path->pull.z;
        }
        pull_lanes(&felt, bodies, tile->width, now);
        for (int i = 0; i < used; i++) {
            detour *path = &detours[first + i];
            path->pull = (vector){felt.pull_x[i], felt.pull_y[i], felt.pull_z[i]};
            *path = now.ends_substep ? end_substep(*path, args.substep) : *path;
        }
    }
}

KERNEL_CLONES static void attract_tile(const kernel_tile *tile) {
    for (int first = tile->left; first < tile->right; first += LANES) {
        attract_lanes(tile, first, min_int(LANES, tile->right - first));
    }
}

KERNEL_CODE(nbody_attract, attract_args, attract_tile);

#else

/* Launched in groups of BODY_TILE, each of whose items predicts one body of the tile. */
GROUP_KERNEL(nbody_attract, attract_args) {
    GROUP_ITEM;
    SHARED float others[BODY_TILE][4] __attribute__((aligned(16)));
    SHARED float softnesses[BODY_TILE] __attribute__((aligned(16)));
    GLOBAL const body *bodies = BUFFER(const body, 0);
    GLOBAL detour *detours = BUFFER(detour, 1);
    int index = min_int(x, item.width - 1);
    detour path = resume(detours, index, args);
    for (int unit = args.first; unit < args.end; unit++) {
        stage now = stage_of(unit, item.width, args.substep);
        source shared = predict(bodies, item.width, now.first_source + LOCAL_X, now.time);
        others[LOCAL_X][0] = shared.position.x;
        others[LOCAL_X][1] = shared.position.y;
        others[LOCAL_X][2] = shared.position.z;
        others[LOCAL_X][3] = shared.mass;
        softnesses[LOCAL_X] = shared.softness;
        BARRIER();

        source self = predict(bodies, item.width, index, now.time);
        path = now.starts_substep ? start_substep(path, self, args.substep) : path;
        vector at = moved(self.position, path.offset, 1);
        for (int run = 0; run < BODY_TILE; run += 16) {
            UNROLL for (int i = run; i < run + 16; i++) {
                source other = {
                    {others[i][0], others[i][1], others[i][2]}, others[i][3], softnesses[i]};
                path.pull = add_pull(path.pull, at, self.softness, other);
            }
        }
        path = now.ends_substep ? end_substep(path, args.substep) : path;
        BARRIER();
    }
    if (x < item.width) {
        detours[x] = path;
    }
}

#endif

/* Ends a step, once all its units of work are done. */
KERNEL(nbody_advance, advance_args) {
    GLOBAL body *self = BUFFER(body, 0) + x;
    detour path = BUFFER(detour, 1)[x];
    self->position = moved(moved(self->position, self->velocity, args.duration), path.offset, 1);
    self->velocity = moved(self->velocity, path.kick, 1);
}

/* Laid out as fpass_view_point. */
typedef struct vertex {
    vector position;
    uint32_t rgba;
} vertex;

KERNEL(nbody_plot, plot_args) {
    vector zero = {0, 0, 0};
    vertex point = {moved(zero, BUFFER(body, 0)[x].position, args.scale), BUFFER(uint32_t, 1)[x]};
    BUFFER(vertex, 2)[x] = point;
}
