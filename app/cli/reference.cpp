#include "app/cli/reference.h"

#include "core/base/installation.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace wg::cli {
namespace {

struct Flag {
    std::vector<std::string>
        names;               ///< With their dashes, the long one last; or an argument's name.
    std::string value, help; ///< `value` is empty for a flag that takes none.
    std::string choices;     ///< With spaces between them.
};

struct CommandFlags {
    std::string name, help;
    std::vector<Flag> flags, arguments;
};

std::string replaced(std::string_view text, char from, std::string_view to) {
    const auto parts = split(text, from);
    return join({parts.begin(), parts.end()}, to);
}

Flag describe(const CLI::Option& option) {
    Flag flag{.value = option.get_items_expected_min() > 0 ? option.get_type_name() : "",
              .help = option.get_description()};
    for (const auto& name : option.get_snames()) {
        flag.names.push_back("-" + name);
    }
    for (const auto& name : option.get_lnames()) {
        flag.names.push_back("--" + name);
    }
    if (flag.names.empty()) {
        flag.names = {option.get_name()};
    }
    if (const auto open = flag.value.find('{'); open != std::string::npos) {
        flag.choices =
            replaced(flag.value.substr(open + 1, flag.value.find('}') - open - 1), ',', " ");
        flag.value = replaced(flag.choices, ' ', "|");
    }
    return flag;
}

std::vector<CommandFlags> describe(const CLI::App& app) {
    std::vector<CommandFlags> commands;
    for (const auto* command : app.get_subcommands([](const CLI::App*) { return true; })) {
        auto& described =
            commands.emplace_back(CommandFlags{command->get_name(), command->get_description()});
        for (const auto* option : command->get_options()) {
            if (!option->get_group().empty() && option != command->get_help_ptr()) {
                (option->get_positional() ? described.arguments : described.flags)
                    .push_back(describe(*option));
            }
        }
    }
    return commands;
}

std::string manPage(const CLI::App& app) {
    const auto roff = [](std::string_view text) {
        return "\\&" + replaced(replaced(text, '-', "\\-"), '|', "|\\:");
    };
    std::string page = fmt::format(R"(.TH WARPGLASS 1 "" "Warpglass {}"
.ad l
.nh
.SH NAME
warpglass \- profiler for CUDA programs
.SH SYNOPSIS
.B warpglass
[SESSION | PROGRAM [ARGS] | \-\-tour]
.br
.B warpglass
COMMAND [FLAGS] ARGUMENTS
.SH DESCRIPTION
{}
Compile the program with \fBnvcc \-lineinfo\fR; it needs no other change.
A session is one file, which opens on any machine.
.SH COMMANDS
)",
                                   version(), app.get_description());
    for (const auto& command : describe(app)) {
        page += ".SS " + command.name + (command.flags.empty() ? "" : " [FLAGS]");
        for (const auto& argument : command.arguments) {
            page += " " + (argument.choices.empty() ? argument.names.back() : argument.value);
        }
        page += "\n" + roff(command.help) + ".\n";
        for (const auto& flag : command.flags) {
            page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(join(flag.names, ", ")),
                                roff(flag.value), roff(flag.help));
        }
    }
    return page + R"(.SH EXIT STATUS
\fBrecord\fR and \fBnvprof\fR return the program's status, or 128 plus the number of a fatal signal.
\fB1\fR is a failed gate, or from \fBdoctor\fR a machine that cannot record;
\fB125\fR is a failure of Warpglass; \fB126\fR and \fB127\fR are a program that cannot be run or was not found.
.SH ENVIRONMENT
.TP
.B CUDA_HOME
The CUDA Toolkit.
.TP
.B WARPGLASS_CUDA
12 or 13: the collector to use, in place of the one that suits the driver and GPU.
.TP
.B WARPGLASS_CUPTI, WARPGLASS_SANITIZER, WARPGLASS_NVDISASM
One file each, in place of the toolkit's.
.SH EXAMPLES
.nf
warpglass record \-\-analyze \-\- ./program
warpglass report program\-1.warpglass
warpglass diff program\-1.warpglass program\-2.warpglass
.fi
.SH SEE ALSO
warpglass COMMAND \-\-help, and the manual in share/doc/warpglass.
)";
}

std::string bashScript(const CLI::App& app) {
    std::string names, cases;
    for (const auto& command : describe(app)) {
        names += command.name + " ";
        std::string flags = command.name == "open" ? "--tour --help" : "--help";
        for (const auto& flag : command.flags) {
            flags += " " + flag.names.back();
            if (!flag.choices.empty()) {
                cases += fmt::format("  {}:{}:*) words='{}' ;;\n", command.name, flag.names.back(),
                                     flag.choices);
            }
        }
        for (const auto& argument : command.arguments) {
            if (!argument.choices.empty()) {
                cases +=
                    fmt::format("  {0}:{0}:*) words='{1}' ;;\n", command.name, argument.choices);
            }
        }
        cases += fmt::format("  {}:*:-*) words='{}' ;;\n", command.name, flags);
    }
    return fmt::format(R"sh(_warpglass() {{
  local words= word
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do [[ $word == -- ]] && return; done
  case ${{COMP_WORDS[1]}}:$3:$2 in
{}  *) ((COMP_CWORD == 1)) && words='{}--help --tour --version' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _warpglass warpglass
)sh",
                       cases, names);
}

std::string zshScript(const CLI::App& app) {
    const auto escaped = [](std::string_view text) {
        return replaced(replaced(replaced(text, '[', "\\["), ']', "\\]"), ':', "\\:");
    };
    const auto action = [](const Flag& flag) {
        return flag.choices.empty() ? "_files" : "(" + flag.choices + ")";
    };
    std::vector<std::string> names;
    std::string cases;
    for (const auto& command : describe(app)) {
        names.push_back(command.name + ":" + command.help);
        std::vector specs{"*:file:" +
                          action(command.arguments.empty() ? Flag{} : command.arguments.front())};
        for (const auto& flag : command.flags) {
            for (const auto& name : flag.names) {
                specs.push_back(fmt::format(
                    "*{}[{}]{}", name, escaped(flag.help),
                    flag.value.empty() ? "" : ":" + escaped(flag.value) + ":" + action(flag)));
            }
        }
        cases += fmt::format("{}) _arguments -S {} ;;\n", command.name, shellJoin(specs));
    }
    return fmt::format(R"sh(#compdef warpglass
local -a names=({})
if ((CURRENT == 2)); then
  _describe command names
  _files
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}*) _files ;;
esac
)sh",
                       shellJoin(names), cases);
}

std::string fishScript(const CLI::App& app) {
    std::string script;
    for (const auto& command : describe(app)) {
        script += shellJoin({"complete", "-c", "warpglass", "-n", "__fish_use_subcommand", "-a",
                             command.name, "-d", command.help}) +
                  "\n";
        const auto start = shellJoin(
            {"complete", "-c", "warpglass", "-n", "__fish_seen_subcommand_from " + command.name});
        for (const auto& flag : command.flags) {
            script += fmt::format("{} -l {}{} -d {}\n", start, flag.names.back().substr(2),
                                  flag.value.empty()     ? ""
                                  : flag.choices.empty() ? " -r"
                                                         : " -xa '" + flag.choices + "'",
                                  shellJoin({flag.help}));
        }
        for (const auto& argument : command.arguments) {
            if (!argument.choices.empty()) {
                script += fmt::format("{} -xa '{}'\n", start, argument.choices);
            }
        }
    }
    return script;
}

} // namespace

std::string writeReference(const CLI::App& app, std::string_view kind) {
    return (kind == "man"    ? manPage
            : kind == "bash" ? bashScript
            : kind == "zsh"  ? zshScript
                             : fishScript)(app);
}

} // namespace wg::cli
