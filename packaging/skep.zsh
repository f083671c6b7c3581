#compdef skep
# skep knows its own commands and options.

local -a offers
offers=(${(f)"$(skep --complete "${(@)words[2,CURRENT]}")"})
if (($#offers)); then
  offers=(${offers/$'\t'/:})
  _describe skep offers
else
  _files
fi
