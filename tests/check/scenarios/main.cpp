// With no argument, lists the scenarios; with FAMILY.NAME, runs one.
#include <string>

#include "scenarios/scenario.hpp"

int main(int argc, char** argv) {
    for (const Scenario& scenario : scenarios()) {
        const std::string name = std::string{scenario.family} + "." + std::string{scenario.name};
        if (argc == 1) {
            std::printf("%s\t%s\t%s\n", name.c_str(), std::string{scenario.expected}.c_str(),
                        std::string{scenario.traits}.c_str());
        } else if (name == argv[1]) {
            World world;
            scenario.run(world);
            return 0;
        }
    }
    return argc == 1 ? 0 : 2;
}
