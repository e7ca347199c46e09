// Runs the suites that the arguments name.

#include "support.h"

int main(int argument_count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } suites[] = {
        {"recipes", test_recipes},
        {"arguments", test_arguments},
        {"axes", test_axes},
        {"streams", test_streams},
        {"edits", test_edits},
        {"queries", test_queries},
        {"lifetimes", test_lifetimes},
        {"gpu", test_gpu},
        {"no_adapter", test_no_adapter},
    };
    CHECK(speleo_get_abi_version() == SPELEO_ABI_VERSION && argument_count > 1);
    for (int argument = 1; argument < argument_count; argument++) {
        size_t index = 0;
        while (index < COUNT_OF(suites) && strcmp(suites[index].name, arguments[argument])) index++;
        CHECK(index < COUNT_OF(suites));
        suites[index].run();
        fprintf(stderr, "%s: ok\n", suites[index].name);
    }
    return 0;
}
