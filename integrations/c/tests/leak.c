// Leaks recipes, to prove that LeakSanitizer sees the library's allocations.

#include "speleo.h"

int main(void) {
    // A pointer to the last may remain on the stack.
    for (int index = 0; index < 8; index++) {
        SpeleoRecipe *recipe;
        speleo_recipe_create("game", &recipe);
    }
    return 0;
}
