// The header is valid C++, and the shared library's idle threads keep their code after `dlclose`.

#include <dlfcn.h>

#include <cassert>
#include <chrono>
#include <thread>

#include "speleo.h"

#define LOAD(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))

int main(int argument_count, char **arguments) {
    assert(argument_count == 2);
    void *library = dlopen(arguments[1], RTLD_NOW);
    assert(library);
    SpeleoRecipe *recipe;
    SpeleoStream *stream;
    assert(LOAD(speleo_recipe_create)("game", &recipe) == SPELEO_STATUS_OK);
    assert(LOAD(speleo_stream_create)(SPELEO_BACKEND_CPU, recipe, &stream) == SPELEO_STATUS_OK);
    LOAD(speleo_recipe_destroy)(recipe);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    LOAD(speleo_stream_destroy_async)(stream);
    LOAD(speleo_shutdown)();
    assert(dlclose(library) == 0);
    assert(dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD));
}
