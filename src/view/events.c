/* SDL's events in the view's terms. */
#include "view/surface.h"

#include <SDL.h>

/* Zero for a key that has no code. */
static uint32_t key_code(SDL_Keycode key) {
    static const struct {
        SDL_Keycode sdl;
        uint32_t code;
    } named[] = {
        {SDLK_LEFT, FPASS_VIEW_KEY_LEFT},      {SDLK_RIGHT, FPASS_VIEW_KEY_RIGHT},
        {SDLK_UP, FPASS_VIEW_KEY_UP},          {SDLK_DOWN, FPASS_VIEW_KEY_DOWN},
        {SDLK_PAGEUP, FPASS_VIEW_KEY_PAGE_UP}, {SDLK_PAGEDOWN, FPASS_VIEW_KEY_PAGE_DOWN},
        {SDLK_HOME, FPASS_VIEW_KEY_HOME},      {SDLK_END, FPASS_VIEW_KEY_END},
        {SDLK_KP_ENTER, FPASS_VIEW_KEY_ENTER},
    };
    for (size_t i = 0; i < SDL_arraysize(named); i++) {
        if (key == named[i].sdl) {
            return named[i].code;
        }
    }
    if (key >= SDLK_F1 && key <= SDLK_F12) {
        return FPASS_VIEW_KEY_F1 + (uint32_t)(key - SDLK_F1);
    }
    return key & SDLK_SCANCODE_MASK ? 0 : (uint32_t)key;
}

static void note_key(input *gathered, const SDL_KeyboardEvent *press) {
    uint32_t key = key_code(press->keysym.sym);
    if (key == 0 || gathered->key_count == INPUT_KEYS) {
        return;
    }
    Uint16 held = press->keysym.mod;
    uint32_t modifiers = (held & KMOD_SHIFT ? FPASS_VIEW_SHIFT : 0) |
                         (held & KMOD_CTRL ? FPASS_VIEW_CONTROL : 0) |
                         (held & KMOD_ALT ? FPASS_VIEW_ALT : 0);
    gathered->keys[(gathered->first_key + gathered->key_count++) % INPUT_KEYS] =
        FPASS_INIT(fpass_view_event, .type = FPASS_VIEW_EVENT_KEY, .key = key,
                   .modifiers = modifiers, .repeat = press->repeat != 0);
}

static void note(input *gathered, const SDL_Event *event) {
    if (event->type == SDL_KEYDOWN) {
        note_key(gathered, &event->key);
    } else if (event->type == SDL_MOUSEMOTION && (event->motion.state & SDL_BUTTON_LMASK)) {
        gathered->drag_x += (float)event->motion.xrel;
        gathered->drag_y += (float)event->motion.yrel;
    } else if (event->type == SDL_MOUSEWHEEL) {
        gathered->wheel += (float)event->wheel.y;
    } else if (event->type == SDL_WINDOWEVENT) {
        Uint8 change = event->window.event;
        gathered->close |= change == SDL_WINDOWEVENT_CLOSE;
        gathered->redraw |=
            change == SDL_WINDOWEVENT_EXPOSED || change == SDL_WINDOWEVENT_SIZE_CHANGED;
    }
}

static uint32_t addressee(const SDL_Event *event) {
    switch (event->type) {
    case SDL_WINDOWEVENT:
    case SDL_KEYDOWN:
    case SDL_KEYUP:
    case SDL_TEXTEDITING:
    case SDL_TEXTINPUT:
    case SDL_MOUSEMOTION:
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
    case SDL_MOUSEWHEEL:
        return event->window.windowID; /* They all begin alike. */
    case SDL_FINGERDOWN:
    case SDL_FINGERUP:
    case SDL_FINGERMOTION:
        return event->tfinger.windowID;
    default:
        return 0;
    }
}

typedef struct taker {
    uint32_t window_id;
    input *gathered;
} taker;

static int keep_unless_taken(void *user, SDL_Event *event) {
    const taker *self = user;
    if (addressee(event) != self->window_id) {
        return 1;
    }
    note(self->gathered, event);
    return 0;
}

void events_take(uint32_t window_id, input *gathered) {
    SDL_FilterEvents(keep_unless_taken, &(taker){window_id, gathered});
}

bool events_next(input *gathered, fpass_view_event *event) {
    *event = FPASS_INIT(fpass_view_event);
    if (gathered->key_count > 0) {
        *event = gathered->keys[gathered->first_key];
        gathered->first_key = (gathered->first_key + 1) % INPUT_KEYS;
        gathered->key_count--;
    } else if (gathered->close) {
        event->type = FPASS_VIEW_EVENT_CLOSE;
        gathered->close = false;
    } else if (gathered->redraw) {
        event->type = FPASS_VIEW_EVENT_REDRAW;
        gathered->redraw = false;
    }
    return event->type != 0;
}
