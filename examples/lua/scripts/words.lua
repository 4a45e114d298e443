local words = {}

-- The word that a file has most often, and how often.
function words.commonest(path)
  local counts, best = {}, nil
  for line in io.lines(path) do
    for word in line:lower():gmatch("%a+") do
      counts[word] = (counts[word] or 0) + 1
      if not best or counts[word] > counts[best] then best = word end
    end
  end
  return best, counts[best]
end

return words
