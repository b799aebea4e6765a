# Turns what bin/NAME prints for --help into a manual page and completions for bash and zsh, under share/.
# Usage, in the build folder: cmake -DNAME=PROGRAM -DVERSION=VERSION -P describe.cmake
cmake_minimum_required(VERSION 3.20)

function(escape_for_roff text result)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  set(${result} "\\&${text}" PARENT_SCOPE)
endfunction()

# Adds the spellings in "-o FILE, --output=FILE" to what the shells offer.
function(add_completions spellings help)
  string(REGEX REPLACE "([][\\\\])" "\\\\\\1" help "${help}")
  string(REPLACE "'" "'\\''" help "${help}")
  string(REGEX REPLACE "\\[=[^ ]*\\]" "" spellings "${spellings}")
  string(REPLACE ", " ";" spellings "${spellings}")
  foreach(spelling IN LISTS spellings)
    if(spelling MATCHES "^-z ([a-z][^=]*=?)")
      string(APPEND keywords " ${CMAKE_MATCH_1}")
    elseif(spelling MATCHES "^(-[^ =()]+)([ =]?)(.*)" AND NOT spelling STREQUAL "-z KEYWORD")
      set(name "${CMAKE_MATCH_1}")
      set(separator "${CMAKE_MATCH_2}")
      set(argument "${CMAKE_MATCH_3}")
      string(STRIP "${name}${separator}" word)
      if(argument MATCHES "\\|")
        string(REPLACE "|" " " choices "${argument}")
        set(argument ":choice:(${choices})")
      elseif(separator)
        set(argument ":argument:_files")
      endif()
      string(APPEND options " ${name}")
      string(APPEND zsh_options "    '*${word}[${help}]${argument}' \\\n")
    endif()
  endforeach()
  foreach(variable keywords options zsh_options)
    set(${variable} "${${variable}}" PARENT_SCOPE)
  endforeach()
endfunction()

execute_process(COMMAND bin/${NAME} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)

# The lines hold semicolons and brackets, so they cannot be a CMake list.
while(text MATCHES "^([^\n]*)\n(.*)")
  set(line "${CMAKE_MATCH_1}")
  set(text "${CMAKE_MATCH_2}")
  if(line MATCHES "^  ([^ ]+( [^ ]+)*)  +(.*)")
    add_completions("${CMAKE_MATCH_1}" "${CMAKE_MATCH_3}")
    escape_for_roff("${CMAKE_MATCH_1}" spellings)
    escape_for_roff("${CMAKE_MATCH_3}" help)
    string(APPEND sections ".TP\n\\fB${spellings}\\fR\n${help}\n")
  elseif(line MATCHES "^([A-Z].*):$")
    string(TOUPPER "${CMAKE_MATCH_1}" heading)
    escape_for_roff("${heading}" heading)
    string(APPEND sections ".SH ${heading}\n")
  elseif(line MATCHES "^(Usage:| +or:) +(.*)")
    escape_for_roff("${CMAKE_MATCH_2}" usage)
    string(APPEND synopsis "${usage}\n.br\n")
  elseif(NOT line STREQUAL "" AND NOT DEFINED sections)
    escape_for_roff("${line}" line)
    string(APPEND description "${line}\n")
  endif()
endwhile()

string(REGEX MATCH "[A-Z][^.]*" summary "${description}")
string(TOUPPER ${NAME} title)
set(others solink xar xranlib)
list(REMOVE_ITEM others ${NAME})
list(JOIN others "(1), " others)
file(WRITE share/man/man1/${NAME}.1 "\
.TH ${title} 1 \"\" \"solink ${VERSION}\"
.ad l
.SH NAME
${NAME} \\- ${summary}
.SH SYNOPSIS
${synopsis}.SH DESCRIPTION
${description}${sections}.SH SEE ALSO
${others}(1), and the pages in share/doc/solink
")

file(CONFIGURE OUTPUT share/bash-completion/completions/${NAME} @ONLY CONTENT [=[
_@NAME@() {
    local words=
    if [[ $3 == -z ]]; then
        words='@keywords@'
    elif [[ $2 == -* ]]; then
        words='@options@'
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _@NAME@ @NAME@
]=])

if(DEFINED keywords)
  string(APPEND zsh_options "    '*-z[Apply a keyword]:keyword:(${keywords})' \\\n")
endif()
file(WRITE share/zsh/site-functions/_${NAME} "#compdef ${NAME}\n_arguments \\\n${zsh_options}    '*:file:_files'\n")
