/* A user's program, built outside the project: it opens a view and prints its size. */
#include <framepass/view.h>
#include <stdio.h>

int main(void) {
    fpass_view *view = NULL;
    fpass_view_info info = FPASS_INIT(fpass_view_info);
    if (fpass_view_open(
            &FPASS_INIT(fpass_view_desc, .target = FPASS_VIEW_OFFSCREEN, .width = 64, .height = 48),
            &view) != FPASS_OK ||
        fpass_view_get_info(view, &info) != FPASS_OK) {
        fprintf(stderr, "%s\n", fpass_view_last_error());
        return 1;
    }
    printf("%ux%u\n", info.width, info.height);
    fpass_view_destroy(&view);
    return 0;
}
