# Grammars and requests for the paraphrases' fit. A model wrote and labelled all of this file.
#
# Each intent has its `templates`, model-written `requests`, and perhaps a pattern that labels
# `real` requests among SLURP's. A real request is no command only if it lacks the `topic`.
# The benchmark's subjects are `held_out`: no real request about them is fitted on.
held_out: light|lamp|bright|dim|dark|colou?r|volume|loud|quiet|soft|mute|silen|speak|sound|coffee|espresso|latte|brew|vacuum|roomba|clean|hoover|plug|socket|wemo
grammars:
  - topic: heat|warm|cool|thermostat|fan\b|blind|curtain|door|lock|kettle|boil|sprinkler|garden|water|air con
    skip_words: [please, can you, could you, hey, olly]
    lists:
      room: {values: [kitchen, bedroom, office, lounge, nursery, attic, guest room]}
      degrees: {range: {from: 10, to: 30}}
    intents:
      Warmer:
        templates: ["(turn up|raise|increase) the (heating|temperature) [in the {room}]", "make (it|the {room}) warmer"]
        requests: it's too cold in here; i'm freezing; warm the place up a bit; a little more heat please; crank up the heat; heat up the bedroom; i'd like it hotter; bump the thermostat up; the office is too cold; heating up; i want the temperature higher; we need more warmth in the nursery; put the radiators up a notch
      Cooler:
        templates: ["(turn down|lower|decrease) the (heating|temperature) [in the {room}]", "make (it|the {room}) cooler"]
        requests: it's too hot in here; cool the house down; less heat please; drop the temperature a little; i'd like it colder in the bedroom; thermostat down; bring the heat down a notch; the lounge is too warm; reduce the heating; ease off the radiators; i'm boiling in here; i want a lower temperature
      SetHeat:
        templates: ["set the (heating|temperature|thermostat) to {degrees} [degrees]"]
        requests: make it twenty one degrees; i want it at 19 degrees in here; thermostat twenty; heat the house to 22; put the heating on eighteen; change the temperature to 23; adjust the thermostat; twenty degrees please
      FanOn:
        templates: ["(turn|switch) on the [{room}] fan", "start the [{room}] fan"]
        requests: fan on; get the fan going; i need the fan; put the bedroom fan on; power up the ceiling fan; run the fan in the office; let's have some air from the fan; activate the ventilator; i'd like the fan on now; fan please
      FanOff:
        templates: ["(turn|switch) off the [{room}] fan", "stop the [{room}] fan"]
        requests: fan off; kill the fan; that's enough of the fan; shut the ceiling fan down; cut the power to the office fan; put the fan off in the nursery; deactivate the ventilator; i want the fan off; disable all fans; i'm done with the fan
      FanFaster:
        templates: ["(speed up|turn up) the [{room}] fan", "make the fan faster"]
        requests: fan up; i want the fan higher; more fan please; crank the fan up in the office; the fan is too slow; boost the fan; increase the fan speed; put the bedroom fan up a notch; a stronger fan please
      FanSlower:
        templates: ["(slow down|turn down) the [{room}] fan", "make the fan slower"]
        requests: fan down; i want the fan lower; less fan please; bring the fan down in the attic; the fan is too fast; ease the fan; reduce the fan speed; put the kitchen fan down a notch; the fan is too strong
      HeatingOn:
        templates: ["(turn|switch) on the heating [in the {room}]"]
        requests: heating on; put the heat on; start the heater; i want the heating on in the lounge; get the radiators going; activate the heating; switch the heaters on; fire up the furnace
      HeatingOff:
        templates: ["(turn|switch) off the heating [in the {room}]"]
        requests: heating off; shut the heat off; stop the heater; i want the heating off in the office; kill the radiators; cut the heating; switch the heaters off; shut down the furnace
      OpenBlinds:
        templates: ["(open|raise) the [{room}] (blinds|curtains)"]
        requests: blinds up; pull up the shades; let the sun in; draw back the curtains; roll the shutters up in the kitchen; i want the curtains open; lift the blinds a bit; open up the drapes; uncover the windows
      CloseBlinds:
        templates: ["(close|lower) the [{room}] (blinds|curtains)"]
        requests: blinds down; pull the shades down; shut the curtains; draw the drapes in the bedroom; roll down the shutters; cover the windows; block out the sun; drop the blinds; time to close up the curtains for the night
      Lock:
        templates: ["lock the [front] door"]
        requests: lock up; secure the house; bolt the door; lock everything for the night; put the lock on the door; i'm leaving so lock the place; door lock please; engage the deadbolt
      Unlock:
        templates: ["unlock the [front] door"]
        requests: let me in; open the front door; release the lock; unbolt the door; door unlock; buzz them in; i need you to unlock the entrance; open up the door for my guest
      Kettle:
        templates: ["(boil|start|turn on) the kettle"]
        requests: put the kettle on; boil some water; i need hot water for tea; heat up the kettle; get the water boiling; kettle please; i fancy a cup of tea; fire up the kettle for me; time for tea; make me some tea
      Sprinklers:
        templates: ["(start|turn on) the sprinklers", "water the (lawn|garden)"]
        requests: the grass needs water; give the plants a drink; run the irrigation; sprinklers on; it's time to water the flowers; get the sprinkler going; do the watering now; sprinkle the yard; begin watering outside
  - topic: song|track|music|play|alarm|wake|joke|funny|laugh|shuffle|repeat|next|previous|skip|pause|resume|podcast|episode|radio|hear|listen|timer|countdown|stop|snooze|get up|remind
    skip_words: [please, can you, could you, would you, olly, for me]
    lists:
      minutes: {range: {from: 1, to: 120}}
    intents:
      Next:
        templates: ["[play the] next (song|track)", "skip [this] (song|track)"]
        requests: i'm tired of this song; move on to the following tune; something else please skip it; jump ahead a track
        real: ^(?!.*(podcast|episode|what|when|after|repeat|previous|play .* next)).*(next (song|track)|skip .*(song|track))
      Previous:
        templates: ["[play the] previous (song|track)", "go back a (song|track)"]
        requests: back one track; the song before this; return to the last tune; rewind to the prior song; put the previous one on
      Pause:
        templates: ["(pause|stop) the (music|song)"]
        requests: hold the music; music off; enough music; halt playback; kill the tunes; pause it for a moment; turn this song off; cut the music
      Resume:
        templates: ["(resume|continue) the (music|song)"]
        requests: carry on playing; unpause; music back on; keep playing; pick up the song again; resume playback
      Shuffle:
        templates: ["shuffle [the|my] (music|songs|playlist)", "turn on shuffle"]
        requests: mix up the order of the songs; play them in random order; randomize the tracks
        real: ^(?!.*(off|stop|jazz|rock|rap|country|by )).*shuffle
      Repeat:
        templates: ["(repeat|replay) (this|the) (song|track)"]
        requests: loop this tune; i want to hear that again
        real: ^(?!.*(last|previous|off|stop|times)).*((repeat|replay) .*(song|track)|(song|track) (again|on repeat))
      CancelAlarm:
        templates: ["(cancel|delete|remove) [the|my] alarm[s]"]
        real: (cancel|delete|remove|turn off|disable|clear|get rid of|kill|erase|stop) .*alarm
      SetAlarm:
        templates: ["(set|create) an alarm", "wake me up"]
        real: ^(?!.*(what|did|have|is |are |cancel|delete|remove|show|list|check|off|tell|change|any))(.*(set|add|make|need|put) .*alarm|.*wake me)
      ListAlarms:
        templates: ["(list|show) [me] my alarms", "what alarms (are set|do i have)"]
        real: ^(?!.*(cancel|delete|remove))(what|which|show|list|tell me|do i have|are there|check).*alarms
      Joke:
        templates: ["tell [me] a joke", "do you know a joke"]
        real: joke|make me laugh|something funny
      Timer:
        templates: ["(set|start) a timer for {minutes} minute[s]"]
        requests: count down ten minutes; give me five minutes on the clock; twenty minute timer; time 15 minutes for the pasta; i need a timer; start a countdown; ping me in 30 minutes; let me know when 8 minutes have passed
  - topic: time|date|day|weather|rain|forecast|temperature|snow|sunny|cold|hot|warm|umbrella|jacket|coat|outside|news|headline|happening|mail|inbox|taxi|cab\b|uber|ride|traffic|list|calendar|schedule|agenda|event|meeting|appointment|remind|clock|wind|humid
    skip_words: [please, can you, could you, hey, olly]
    intents:
      Time:
        templates: ["what time is it", "tell me the time"]
        real: ^(?!.*\b(in|at|for|zone|does|train|between|if|will|meeting|of|to)\b).*(what.* time\b.*(is it|now|it is)|(the|current) time( now| please)?$)
      Date:
        templates: ["what (day|date) is it [today]", "what is the date"]
        real: ^(?!.*\b(on|next|for|in|tomorrow|my)\b).*(today's date|date (is it|today|is today)|day is (it )?today|current date)
      Weather:
        templates: ["(what is|how is) the weather [today]", "will it rain [today]"]
        real: ^(?!.*\b(in|for|at)\b).*(weather|forecast|umbrella|raining)
      News:
        templates: ["(read|tell me|play) the [latest] news", "what is the news"]
        real: ^(?!.*\b(about|on|from|in|of|when|alert|notif\w+|set|bbc|cnn|fox)\b).*(news|headlines)
      CheckMail:
        templates: ["(check|read) my (email[s]|inbox)", "do i have [any] new email[s]"]
        real: ^(?!.*\b(from|send|reply|to|about|add|write|create|compose|start|draft)\b).*((new|check|unread|recent|latest|any) .*(e?mails?|inbox))
      Taxi:
        templates: ["(call|book|order) [me] a (taxi|cab)"]
        real: ^(?!.*\b(how|what|which|is)\b).*\b(taxi|cab|uber)\b
      Traffic:
        templates: ["how is the traffic", "(give me|read) the traffic report"]
        real: traffic
      ShowLists:
        templates: ["(show|read) [me] my list[s]", "what is on my list"]
        real: ^(?!.*(play|add|remove|delete|alarm|event|contact|off))(what|read|show|tell me|open|display).* (my|the) (\w+ )?lists?\b
      DeleteList:
        templates: ["(delete|remove) (my|the) list"]
        real: ^(?!.*\b(from|off|on|in|item|play\w*|of)\b).*(delete|remove|erase|clear|get rid|trash).* list\b
      NewList:
        templates: ["(create|make|start) a [new] list"]
        real: ^(?!.*(play|event)).*(new (\w+ )?list\b|(create|make) an? (\w+ )?list\b)
  - topic: \bcar\b|window|wiper|seat|trunk|navigat|direction|home|tv\b|television|channel|call|phone|oven|route
    skip_words: [please, can you, now]
    lists:
      state: {values: ["on", "off"]}
      side: {values: [driver, passenger, rear, front, left, right]}
      channel: {range: {from: 1, to: 99}}
      heat: {range: {from: 50, to: 250}}
      source: {values: [netflix, cable, youtube, console, aerial, dvd]}
    intents:
      OpenWindow:
        templates: ["(open|roll down) the [{side}] window[s]"]
        requests: crack a window; wind the passenger window open; let some fresh air in; i want my window open; open up all of the windows; window open please; open the driver side window a little
      CloseWindow:
        templates: ["(close|roll up) the [{side}] window[s]"]
        requests: shut the windows; wind up the rear window; windows up; it's draughty so close my window; put the passenger window back up; seal the windows
      Wipers:
        templates: ["(turn|switch) {state} the wipers", "wipers {state}"]
        requests: put the windscreen wipers on; wipe the windshield; get the wipers going; shut the wipers off; i need the wipers on; stop wiping; kill the wiper blades
      Trunk:
        templates: ["(open|pop) the trunk"]
        requests: open up the boot; release the tailgate; i need to get into the trunk; trunk please; unlatch the trunk lid; lift the hatch
      GoHome:
        templates: ["(navigate|drive|take me) home"]
        requests: let's go home; directions to my house; find the way home; get me back to my place; i want to head home; route home; guide me to my home address
      Television:
        templates: ["(turn|switch) {state} the (tv|television)", "(turn|switch) the (tv|television) {state}"]
        requests: telly on; put the tv on; power off the television; shut the tv off; i want to watch television; tv off please; get the screen off; i'd like the tv on
      Channel:
        templates: ["(go|switch|change) to channel {channel}"]
        requests: put on channel four; channel 12; i want to watch channel nine; flip over to 7; tune the tv to twenty three; change the channel; show me channel 5
      ChannelUp:
        templates: ["next channel", "channel up"]
        requests: go up a channel; flip forward a channel; a higher channel please; skip to the following channel; move on to the next tv station
      ChannelDown:
        templates: ["previous channel", "channel down"]
        requests: go down a channel; back a channel; a lower channel please; return to the last channel; the channel before this
      Source:
        templates: ["(switch|change) the (input|source) to {source}"]
        requests: put netflix on the tv; i want to watch youtube; go over to cable; select the dvd input; use the console input; pick another input; show the aerial
      Preheat:
        templates: ["(preheat|set) the oven to {heat} [degrees]"]
        requests: heat the oven up to 200; oven at one hundred and eighty; i need the oven at 220 degrees; get the oven hot; warm up the oven; bake at 175; bring the stove to 160 degrees
      OvenOff:
        templates: ["(turn|switch) off the oven", "stop the oven"]
        requests: oven off; i'm done baking; shut down the cooker; kill the heat in the oven; power the stove off; stop baking
