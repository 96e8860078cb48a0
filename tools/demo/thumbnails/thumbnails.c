/* Usage: thumbnails ACTION ROUTE ORDER_ID MINOR_RELEASE. Every action has a bug. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct image { int width, height; unsigned char *pixels, *palette; };

static int palette_colour(struct image *image, int index) { return image->palette[index]; }

static int decode_row(struct image *image) { return palette_colour(image, image->pixels[0]); }

static int decode_gif(struct image *image) { return decode_row(image); }

static int scale_factor(int from, int to) {
    assert(to > 0);
    return from / to;
}

static int fit_to_box(struct image *image) { return scale_factor(image->width, image->height); }

static int make_thumbnail(const char *action, int id) {
    struct image image = {id % 900 + 100, 0, calloc(16, 1), NULL};
    return strcmp(action, "decode") ? fit_to_box(&image) : decode_gif(&image);
}

static int handle_upload(const char *action, int id) { return make_thumbnail(action, id); }

static int rebuild_catalogue(const char *action, int id) { return make_thumbnail(action, id); }

int main(int argc, char **argv) {
    return (strcmp(argv[2], "web") ? rebuild_catalogue : handle_upload)(argv[1], atoi(argv[3]));
}
