# Completes heed's commands, flags and values in fish.

function __heed_answer
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    $program --complete $words[2..] "$typed" 2>/dev/null
end

function __heed_wants
    test "$(__heed_answer | head -n 1)" = $argv[1]
end

complete -c heed -f -a '(__heed_answer | tail -n +2)'
complete -c heed -n '__heed_wants files' -F
complete -c heed -n '__heed_wants folders' -a '(__fish_complete_directories (commandline -ct) "")'
